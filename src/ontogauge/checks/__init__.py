"""Quality-control rules, profiles, baselines and the findings table."""
