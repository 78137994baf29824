"""The exit statuses other than 0."""

FAULT = 1
BAD_INPUT = 2
# What a shell reports for a process that SIGINT or SIGPIPE ends.
INTERRUPTED = 130
CLOSED_PIPE = 141
