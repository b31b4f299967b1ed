! Fits and scores the leading rows of a column-major array in place, through iso_c_binding.

module gboost
   use, intrinsic :: iso_c_binding
   implicit none

   integer(c_int32_t), parameter :: gb_ok = 0, gb_f64 = 0, gb_output_value = 0

   type, bind(c) :: gb_error
      character(kind=c_char) :: message(512)
   end type

   interface
      integer(c_int32_t) function gb_create(params, model, err) bind(c)
         import
         character(kind=c_char), intent(in) :: params(*)
         type(c_ptr), intent(out) :: model
         type(gb_error), intent(inout) :: err
      end function

      ! The features go by address: the library keeps it, so a temporary copy would not do.
      integer(c_int32_t) function gb_data_dense(values, dtype, rows, cols, row_stride, &
                                                col_stride, data, err) bind(c)
         import
         type(c_ptr), value :: values
         integer(c_int32_t), value :: dtype
         integer(c_size_t), value :: rows, cols
         integer(c_ptrdiff_t), value :: row_stride, col_stride
         type(c_ptr), intent(out) :: data
         type(gb_error), intent(inout) :: err
      end function

      integer(c_int32_t) function gb_data_set(data, field, values, length, err) bind(c)
         import
         type(c_ptr), value :: data
         character(kind=c_char), intent(in) :: field(*)
         real(c_double), intent(in) :: values(*)
         integer(c_size_t), value :: length
         type(gb_error), intent(inout) :: err
      end function

      integer(c_int32_t) function gb_fit_data(model, train, valid, err) bind(c)
         import
         type(c_ptr), value :: model, train, valid
         type(gb_error), intent(inout) :: err
      end function

      integer(c_int32_t) function gb_predict_data(model, data, output, stages, values, length, &
                                                  err) bind(c)
         import
         type(c_ptr), value :: model, data
         integer(c_int32_t), value :: output
         integer(c_size_t), value :: stages, length
         real(c_double), intent(out) :: values(*)
         type(gb_error), intent(inout) :: err
      end function

      subroutine gb_data_free(data) bind(c)
         import
         type(c_ptr), value :: data
      end subroutine

      subroutine gb_free(model) bind(c)
         import
         type(c_ptr), value :: model
      end subroutine
   end interface
end module

program example
   use, intrinsic :: iso_fortran_env, only: error_unit
   use gboost
   implicit none

   integer(c_size_t), parameter :: lda = 1000, cols = 3, train_rows = 800
   integer(c_size_t), parameter :: test_rows = lda - train_rows
   real(c_double), target :: x(lda, cols)
   real(c_double) :: y(lda), predicted(test_rows), r2
   integer(c_ptrdiff_t), parameter :: row_stride = c_sizeof(y(1)), col_stride = lda*row_stride
   type(c_ptr) :: model, train, test
   type(gb_error) :: err
   integer(c_size_t) :: i

   ! Multiples of irrational numbers fill the unit cube evenly.
   do i = 1, lda
      x(i, :) = modulo(real(i, c_double)*sqrt([2d0, 3d0, 5d0]), 1d0)
   end do
   y = sin(3*x(:, 1)) + x(:, 2)*x(:, 3)

   call check(gb_data_dense(c_loc(x(1, 1)), gb_f64, train_rows, cols, row_stride, col_stride, &
                            train, err))
   call check(gb_data_set(train, "label"//c_null_char, y, train_rows, err))
   call check(gb_data_dense(c_loc(x(train_rows + 1, 1)), gb_f64, test_rows, cols, row_stride, &
                            col_stride, test, err))

   call check(gb_create("n_estimators=200 max_depth=4"//c_null_char, model, err))
   call check(gb_fit_data(model, train, c_null_ptr, err))
   call check(gb_predict_data(model, test, gb_output_value, 0_c_size_t, predicted, test_rows, err))

   call gb_free(model)
   call gb_data_free(train)
   call gb_data_free(test)

   associate (truth => y(train_rows + 1:))
      r2 = 1 - sum((predicted - truth)**2)/sum((truth - sum(truth)/test_rows)**2)
   end associate
   print "(a, f6.4)", "test R2: ", r2
   if (.not. r2 > 0.95d0) error stop "the fit is worse than it should be"

contains

   subroutine check(status)
      integer(c_int32_t), intent(in) :: status
      if (status == gb_ok) return
      write (error_unit, "(*(a))") err%message(:findloc(err%message, c_null_char, 1) - 1)
      error stop
   end subroutine
end program
