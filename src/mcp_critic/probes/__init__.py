"""Using a live server, or asking about its repository, and returning evidence."""
