"""The options of a launch. `launch_options` declares them; the rest read and check them."""
