"""networkx's functions, with its names and parameters. Their documentation is networkx's too."""
