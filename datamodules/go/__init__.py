"""Games of Go. Batches are `(positions, moves)`: `(B, 48, 19, 19)` planes, and points from 0 to 360."""
