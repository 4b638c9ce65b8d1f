! Each kind of region, at several sizes. All arithmetic is exact, so every team prints the same.
module loops
  implicit none
contains
  subroutine axpy(n, a, x, y)
    integer :: n, i
    real(8) :: a, x(n), y(n)
    !$omp parallel do
    do i = 1, n
      y(i) = y(i) + a * x(i)
    end do
  end subroutine

  subroutine triangle(n, a)
    integer :: n, i, j
    real(8) :: a(n, n)
    !$omp parallel do
    do i = 1, n
      do j = 1, i
        a(j, i) = a(j, i) + i - j
      end do
    end do
  end subroutine

  subroutine count_down(k, total, last)
    integer :: k(:), total, last, i
    !$omp parallel do reduction(+:total) lastprivate(last)
    do i = size(k), 1, -2
      total = total + k(i)
      last = i
    end do
  end subroutine

  subroutine square(n, a)
    integer :: n, i, j
    real(8) :: a(n, n)
    !$omp parallel do collapse(2)
    do i = 1, n
      do j = 1, n
        a(j, i) = 2 * a(j, i) + 1
      end do
    end do
  end subroutine

  subroutine shift(n, from, to)
    integer :: n, i
    real(8) :: from(n), to(n)
    !$omp do
    do i = 2, n
      to(i) = mod(from(i - 1) + i, 64d0)
    end do
  end subroutine

  subroutine steps(n, x, y, total)
    integer :: n, total, step
    real(8) :: x(n), y(n)
    !$omp parallel private(step)
    do step = 1, 3
      call shift(n, x, y)
      !$omp single
      total = 2 * total + step
      !$omp end single
      call shift(n, y, x)
    end do
    !$omp end parallel
  end subroutine

  subroutine clauses(n, k)
    integer :: n, k(n), i
    !$omp parallel do schedule(dynamic, 3)
    do i = 1, n
      k(i) = k(i) + i
    end do
    !$omp parallel do schedule(static, 3)
    do i = 1, n
      k(i) = 3 * k(i) - i
    end do
    !$omp parallel do schedule(auto)
    do i = 1, n
      k(i) = k(i) - 2 * i
    end do
  end subroutine

  ! The counter starts afresh on each thread.
  subroutine counts_its_own(n, k)
    integer :: n, k(n), i, mine
    mine = 0
    !$omp parallel do firstprivate(mine)
    do i = 1, n
      k(i) = mine
      mine = mine + 1
    end do
  end subroutine
end module

program main
  use loops
  implicit none
  integer, parameter :: sizes(6) = [0, 1, 2, 9, 70, 301]
  integer :: place, n, i, total, last
  integer, allocatable :: k(:)
  real(8), allocatable :: x(:), y(:), a(:, :)
  do place = 1, size(sizes)
    n = sizes(place)
    k = [(mod(7 * i, 11), i = 1, n)]
    x = k
    y = 2 * k
    a = reshape([(mod(i, 5), i = 1, n * n)], [n, n])
    total = 1
    last = -1
    call axpy(n, 3d0, x, y)
    call triangle(n, a)
    call square(n, a)
    call steps(n, x, y, total)
    call clauses(n, k)
    if (n > 0) call count_down(k, total, last)
    print *, sum(x * k), sum(y * k), sum(matmul(a, x) * k), total, last
    call counts_its_own(n, k)
  end do
end program
