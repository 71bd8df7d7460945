"""What editors need: a lexer, a formatter and a language server."""
