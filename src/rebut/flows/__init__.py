"""One readable function per job."""
