"""What every core has around its datapath: ports, the command shell, and the AXI wrapper."""
