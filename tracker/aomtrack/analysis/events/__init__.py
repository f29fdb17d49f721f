"""What each person does in a recording: blinks, smiles, talking, nods and shakes, and their totals."""
