"""What generates the published reports, the schema and the stub."""
