"""The zoo beside its peers. Every measurement is a process of its own, and the contenders take turns."""
