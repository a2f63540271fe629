"""What is known, and quick answers about signs, integers and definedness."""
