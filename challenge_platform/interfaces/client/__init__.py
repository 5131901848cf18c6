"""A team's side of the API, for the command line. It never imports Django."""
