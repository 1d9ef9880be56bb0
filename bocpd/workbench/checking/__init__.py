"""`check_pair`: the identities that a conjugate pair must satisfy."""
