// Gives a single-port RAM its inputs, a cycle at a time, and prints what it reads just before each clock edge.
`timescale 1ns / 1ps
module bench;
    reg clk = 0, read;
    reg [63:0] address, write, write_data;
    wire [`WIDTH-1:0] read_data;
    integer cycles;
    top ram (.clk, .address, .read, .write, .write_data, .read_data);

    initial begin
        cycles = $fopen("cycles.hex", "r");
        while ($fscanf(cycles, "%h %h %h %h", address, read, write, write_data) == 4) begin
            #1 $display("%b", read_data);
            clk = 1;
            #1 clk = 0;
        end
    end
endmodule
