"""The commands on whole sessions, and the options that name one."""
