"""Visual decoders and image features that several models share."""
