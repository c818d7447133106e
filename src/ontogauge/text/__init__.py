"""Text processing: normalization, tokenization, stemming, negation and antonyms."""
