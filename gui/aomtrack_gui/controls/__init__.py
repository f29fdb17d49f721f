"""Menus, bars and dialogs: all that turns clicks and keys into calls on the session."""
