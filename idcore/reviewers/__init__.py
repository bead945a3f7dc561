"""What reviewers ask of a prediction model (REMARK and TRIPOD+AI)."""
