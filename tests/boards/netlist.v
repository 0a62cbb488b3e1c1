// Drives a synthesised iCEBreaker design through its UART pins: each request in turn, then its reply.
`timescale 1ns / 1ps

// Yosys has no model of the PLL, so the pin's clock stands in for the one that it would make.
module pll_stand_in #(parameter FEEDBACK_PATH = 0, DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0) (
    input PACKAGEPIN, RESETB, BYPASS, output PLLOUTGLOBAL, LOCK
);
    assign PLLOUTGLOBAL = PACKAGEPIN;
    assign LOCK = 1;
endmodule

// The real I/O cell has tristate inputs, which Verilator cannot take. These pins are plain inputs and outputs.
module io_stand_in #(parameter IO_STANDARD = 0, PIN_TYPE = 0, PULLUP = 0) (
    inout PACKAGE_PIN, input CLOCK_ENABLE, OUTPUT_ENABLE, D_OUT_0, output D_IN_0
);
    if (PIN_TYPE == 6'h01) assign D_IN_0 = PACKAGE_PIN;
    else assign PACKAGE_PIN = D_OUT_0;
endmodule

module bench;
    reg clk = 0, rx = 1;
    wire tx, pin_clk = clk, pin_rx = rx, button = 1;
    top top (.clk12_0__io(pin_clk), .uart_0__rx__io(pin_rx), .uart_0__tx__io(tx), .button_0__io(button), .led_0__io(), .led_1__io());
    always #5 clk = !clk;

    integer requests, replies, value, asked = 0, answered = 0, length = 0, place, bit_read;
    reg [9:0] frame;
    reg [7:0] received = 0;

    initial begin
        requests = $fopen("requests.bin", "rb");
        replies = $fopen("replies.hex", "w");
        #30000;
        for (value = $fgetc(requests); value >= 0; value = $fgetc(requests)) begin
            frame = {1'b1, value[7:0], 1'b0};
            for (place = 0; place < 10; place = place + 1) begin
                rx = frame[place];
                #(`DIVISOR * 10);
            end
            asked = asked + (value == 0);
            while (answered < asked) #100;
        end
        $fclose(replies);
        $finish;
    end

    always @(negedge tx) if ($time > 20000) begin
        #(`DIVISOR * 5);
        for (bit_read = 0; bit_read < 8; bit_read = bit_read + 1) #(`DIVISOR * 10) received[bit_read] = tx;
        $fwrite(replies, "%h ", received);
        answered = answered + (received == 0 && length > 1);  // a heartbeat has one byte
        length = received == 0 ? 0 : length + 1;
        #(`DIVISOR * 10);
    end
endmodule
