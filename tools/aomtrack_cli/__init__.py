import warnings

# Pillow's warnings repeat our errors, or are about metadata. The filter is for the whole process, so the
# library must not set it. It is set on import, so that a batch's workers have it too.
warnings.filterwarnings("ignore", module=r"PIL\.")
