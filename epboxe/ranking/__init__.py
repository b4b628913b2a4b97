"""The ranking pipeline that every task configures."""
