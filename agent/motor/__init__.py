"""The reach model and the response likelihood that the aCCE models share."""
