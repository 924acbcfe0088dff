"""Text without vectors: words, sentences, n-grams and counts."""
