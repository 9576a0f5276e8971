"""What the lessons share: data, plots, widgets and exercise checks."""
