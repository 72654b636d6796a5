"""Times every feature of graphq against the tool that a user would take instead: docs/survey.md."""
