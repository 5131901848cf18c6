"""Tables, figures and the report. `numbers` and `spreadsheet` import without NumPy or Matplotlib."""
