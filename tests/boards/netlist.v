// Drives a synthesised design through its UART pins: each request in turn, then its reply.
// Only the clock has a delay. Verilator would compile and run all logic behind any other twice.
`timescale 1ns / 1ps

module bench;
    localparam BIT = `DIVISOR, AWAKE = 3000;
    reg clk = 0, faulty = 0;
    reg [9:0] sending = -1;
    reg [7:0] received = 0;
    reg [7:0] requests [0:(1 << 20) - 1];
    integer total, sound, sent = 0;  // of the `total` requests, the first are `sound`: no fault is switched on
    integer cycles = 0, asked = 0, answered = 0, length = 0, send_left = AWAKE, heard = 0;

    wire tx, pin_clk = clk, rx = sending[0];
`ifdef BUTTON
    wire button = `BUTTON;
    top top (.`CLOCK(pin_clk), .uart_0__rx__io(rx), .uart_0__tx__io(tx), .button_0__io(button));
`else
    top top (.`CLOCK(pin_clk), .uart_0__rx__io(rx), .uart_0__tx__io(tx));
`endif
    always #5 clk = !clk;

    initial begin
        if (!$value$plusargs("total=%d", total) || !$value$plusargs("sound=%d", sound)) $fatal(1, "no counts");
        $readmemh("requests.hex", requests);
    end

    always @(posedge clk) begin
        cycles <= cycles + 1;
        if (send_left > 0) begin
            send_left <= send_left - 1;
            if (send_left % BIT == 0) sending <= {1'b1, sending[9:1]};
        end else if (answered == asked) begin
            if (asked == total) $finish;
            sent <= sent + 1;
            sending <= {1'b1, requests[sent], 1'b0};
            send_left <= 10 * BIT - 1;
            faulty <= asked >= sound;
            asked <= asked + (requests[sent] == 0);
        end
    end

    always @(posedge clk) if (heard > 0 || !tx && cycles > AWAKE) begin
        heard <= heard + 1;
        if (heard == 9 * BIT + BIT / 2) begin
            $display("byte %h", received);
            answered <= answered + (received == 0 && length > 1);  // a heartbeat has one byte
            length <= received == 0 ? 0 : length + 1;
            heard <= 0;
        end else if (heard % BIT == BIT / 2) received <= {tx, received[7:1]};
    end
endmodule

// A bug that is switched on at run time, so that it costs no second compilation.
module fault (input I, output O);
    assign O = I ^ bench.faulty;
endmodule
