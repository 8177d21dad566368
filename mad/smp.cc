// Directed-route SMPs.
