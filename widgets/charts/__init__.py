"""The charts of a loop: what each plots, and the pane that shows one."""
