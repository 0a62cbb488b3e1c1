// Models of the cells that Yosys's libraries leave empty, or that Verilator cannot take. They follow how Yosys
// connects these cells, not a vendor's model, so they check the logic around a block and not the block's settings.
`timescale 1ns / 1ps

// For a PLL, the pin's clock takes the place of the one that it would make.
module SB_PLL40_PAD_stand_in (input PACKAGEPIN, RESETB, BYPASS, output PLLOUTGLOBAL, LOCK);
    assign PLLOUTGLOBAL = PACKAGEPIN, LOCK = 1;
endmodule

module SB_PLL40_CORE_stand_in (input REFERENCECLK, RESETB, BYPASS, output PLLOUTGLOBAL, LOCK);
    assign PLLOUTGLOBAL = REFERENCECLK, LOCK = 1;
endmodule

module EHXPLLL_stand_in (input CLKI, CLKFB, RST, STDBY, ENCLKOP, ENCLKOS, output CLKOP, CLKOS, LOCK);
    assign CLKOS = CLKI, CLKOP = 0, LOCK = 1;
endmodule

// The real I/O cells have tristate inputs. These pins are plain inputs and outputs.
module SB_IO_stand_in #(parameter PIN_TYPE = 0) (
    inout PACKAGE_PIN, input CLOCK_ENABLE, OUTPUT_ENABLE, D_OUT_0, output D_IN_0
);
    if (PIN_TYPE == 6'h01) assign D_IN_0 = PACKAGE_PIN;
    else assign PACKAGE_PIN = D_OUT_0;
endmodule

module SB_GB_IO_stand_in #(parameter PIN_TYPE = 0) (inout PACKAGE_PIN, input CLOCK_ENABLE, output GLOBAL_BUFFER_OUTPUT);
    assign GLOBAL_BUFFER_OUTPUT = PACKAGE_PIN;
endmodule

module TRELLIS_IO_stand_in (input I, output O);
    assign O = I;
endmodule

// The ECP5's multiplier, with none of its registers.
module MULT18X18D_stand_in (input [17:0] A, B, C, input SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, output [35:0] P);
    assign P = {{18{SIGNEDA & A[17]}}, A} * {{18{SIGNEDB & B[17]}}, B};
endmodule

// The ECP5's block RAM, on one clock. A port that writes reads junk. `INITVAL` has 18 bits in each 20.
module DP16KD_stand_in #(parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, parameter [20479:0] INITVAL = 0) (
    input CLKA, CEA, OCEA, WEA, RSTA, CLKB, CEB, OCEB, WEB, RSTB,
    input [2:0] CSA, CSB, input [13:0] ADA, ADB, input [17:0] DIA, DIB, output [17:0] DOA, DOB
);
    reg cells [0:18431];
    reg [35:0] a, b;
    assign {DOB, DOA} = DATA_WIDTH_B == 36 ? b : {b[17:0], a[17:0]};
    initial for (integer n = 0; n < 18432; n++) cells[n] = INITVAL[n / 18 * 20 + n % 18];

    // An address counts bits, leaving out every ninth. Below a wide word's address lie its bytes' write enables.
    function automatic integer start(integer width, integer address);
        start = address / (width - width / 9) * (width - width / 9) * 9 / 8;
    endfunction

    function automatic [35:0] read(integer width, integer address);
        read = 0;
        for (integer n = 0; n < width; n++) read[n] = cells[start(width, address) + n];
    endfunction

    task automatic write(integer width, integer address, reg [35:0] word);
        for (integer n = 0; n < width; n++) if (width < 18 || address[n / 9]) cells[start(width, address) + n] = word[n];
    endtask

    always @(posedge CLKA) begin
        if (CEA || RSTA) a <= RSTA ? 0 : read(DATA_WIDTH_A, ADA) ^ {36{WEA}};
        if (CEB || RSTB) b <= RSTB ? 0 : read(DATA_WIDTH_B, ADB) ^ {36{WEB}};
        if (CEA && WEA) write(DATA_WIDTH_A, ADA, {DIB, DIA});
        if (CEB && WEB) write(DATA_WIDTH_B, ADB, DIB);
    end
endmodule
