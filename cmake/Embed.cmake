# Writes the bytes of INPUT to OUTPUT as the C array SYMBOL, with a zero after them.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${SYMBOL}[] = {${bytes}0};\n")
