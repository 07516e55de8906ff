"""Which labellings are as likely as the observed one, and the p-value that they give."""
