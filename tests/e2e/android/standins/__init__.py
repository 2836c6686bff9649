"""Stand-ins for Android's own programs. They run on a phone, with the standard library alone."""
