// The request window.
