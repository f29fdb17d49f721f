"""What the window shows and does, with no Qt in it. Widgets subscribe to it."""
