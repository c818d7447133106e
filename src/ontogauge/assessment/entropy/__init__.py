"""The EAPB entropy and the baseline entropies of its paper."""
