"""Times every command and function, beside the fastest peer where there is one."""
