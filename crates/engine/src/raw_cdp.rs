//! Raw DevTools clients, which go round every guard.
