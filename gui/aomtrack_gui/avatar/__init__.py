"""A lit 3D head, drawn with no GPU. Nothing here uses Qt."""
