"""Random sequences of calls, which bring records into states that no planned experiment makes."""
