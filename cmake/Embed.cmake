# Writes the bytes of INPUT to OUTPUT as the C array SYMBOL.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "_Alignas(16) const unsigned char ${SYMBOL}[] = {${bytes}};\n")
