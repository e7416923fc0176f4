"""What every other package stands on: compiling, workers, errors and safe writing."""
