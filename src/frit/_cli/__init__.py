"""The `frit` command, and the redirection of imports.

`frit run` checks its options, writes them into the environment, and replaces itself with `python script.py ARGS`. So
the script's arguments, `__main__`, tracebacks and exit status are Python's own. That interpreter, like each of its
children, imports startup_path/sitecustomize.py as it starts, and that sets up the redirection.
"""
