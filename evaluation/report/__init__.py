"""Tables, figures and the challenge report. `numbers` and `spreadsheet` import without NumPy or Matplotlib."""
