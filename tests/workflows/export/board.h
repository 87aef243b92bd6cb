/* How a test program prints a number's bytes, and stops, on each kind of machine. */
#include <stddef.h>
#include <stdint.h>

typedef REAL real;

#if defined(__AVR__)

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>

static void print(const char *text) {
    for (UCSR0B = 1 << TXEN0; *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
}

static int stop(void) {
    cli();
    sleep_mode();
    return 0;
}

#elif defined(__ARM_ARCH_7EM__)

static void semihost(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char *text) { semihost(0x04, text); }

static int stop(void) {
    semihost(0x18, (const void *)0x20026); /* the application has exited */
    return 0;
}

int main(void);

/* QEMU loads the data and zeroes the rest, so only the floating-point unit needs starting. */
void start(void) {
    *(volatile uint32_t *)0xe000ed88 |= 0xfu << 20;
    __asm__ volatile("dsb\nisb");
    main();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t stack;
    void (*reset)(void);
} vectors = {0x20400000, start};

#else

#include <stdio.h>

static void print(const char *text) { fputs(text, stdout); }
static int stop(void) { return 0; }

#endif

static void show(real value) {
    char text[2 * sizeof value + 3] = "=";
    for (size_t i = 0; i < 2 * sizeof value; i++)
        text[1 + i] = "0123456789abcdef"[((unsigned char *)&value)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * sizeof value + 1] = '\n';
    print(text);
}
