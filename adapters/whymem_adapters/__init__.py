"""The built-in adapters. Nothing here is public: outside code uses `whymem.adapter`."""
