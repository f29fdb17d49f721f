def test_the_commands_frame_rate_is_asked_of_the_camera(launch, cameras):
    launch(None, fps=25).tracking()
    assert cameras[0].opened_with[0] == 25
