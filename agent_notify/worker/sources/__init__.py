"""Whatever feeds the worker. Each source is a stage of the pipeline."""
