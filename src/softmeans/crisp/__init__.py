"""Methods that give each row one cluster."""
